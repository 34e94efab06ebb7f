"""The Explore page as one HTML document, with no Streamlit. Its JavaScript is in web/."""
