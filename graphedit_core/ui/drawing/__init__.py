"""Pictures of networks, as data, HTML and PNG. Nothing here needs Streamlit."""
