"""Routes with text that nginx, Jinja or YAML could take for syntax."""

HOSTILE = "\"; return 200 $host; } # \\ ${x} 'a' {{ 7 }}"
LONG_BODY = f"{HOSTILE}\r\n\t🙂" * 300
ODD_ROUTES = [
    {"path": "/away/", "redirect": {"to": "https://example.com/a b?from=$me#top"}},
    {"path": "/gone", "respond": {"code": 410, "body": LONG_BODY}, "responseHeaders": {"X-Text": HOSTILE}},
    {"path": '/a"; b {$c}', "respond": {"body": "odd"}},
]
