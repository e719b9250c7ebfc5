"""iwf under Panel's own server: panel serve app.py --warm"""

from iwf.web.panel_serve import serve_session

serve_session()
