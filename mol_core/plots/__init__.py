"""Plotly figures from typed records. No Streamlit."""
