"""Terminal, Markdown and HTML views of the same objects. Users' text stays text in all of them."""
