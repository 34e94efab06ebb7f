"""The Explore page in Streamlit: its widget, its requests and its downloads."""
