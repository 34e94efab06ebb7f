"""Widgets, the drag component and background jobs: the only Streamlit in the package."""
