"""The frame of the self-contained HTML pages. Users' text goes in only through `html.escape`."""

_STYLE = """
:root { color-scheme: light; }
body { font: 16px/1.6 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem;
  color: #1d2430; background: #fff; }
h1 { font-size: 1.4rem; margin-bottom: 0; }
section { border-top: 1px solid #dde2e9; padding: .6rem 0; }
small, th { color: #5b6575; font-weight: normal; }
.line { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 1.1rem; margin: .2rem 0; }
"""
FOOT = "</main></body></html>\n"


def head(title: str, introduction: str, style: str, script: str = "") -> str:
    """Everything before the segments. The arguments are our own markup."""
    policy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{title}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<style>{_STYLE}{style}</style><script>{script}</script></head>\n"
        f"<body><h1>{title}</h1><p>{introduction}</p><main>\n"
    )
