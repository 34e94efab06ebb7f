"""The Explore page. Its JavaScript is in web/."""
