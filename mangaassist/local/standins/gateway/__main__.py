"""`python -m mangaassist.local.standins.gateway PORT API_JSON`."""

import sys

from mangaassist.local.standins import web
from mangaassist.local.standins.gateway.api import Api
from mangaassist.local.standins.gateway.server import gateway_app

web.run(gateway_app(Api.model_validate_json(sys.argv[2])), int(sys.argv[1]))
