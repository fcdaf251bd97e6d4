"""`python -m mangaassist.local.gateway PORT API_JSON`."""

import sys

from mangaassist.local import web
from mangaassist.local.gateway.api import Api
from mangaassist.local.gateway.server import gateway_app

web.run(gateway_app(Api.model_validate_json(sys.argv[2])), int(sys.argv[1]))
