"""The local emulator, passing over the CDK's function that empties a bucket, which ministack cannot run."""

import runpy

from ministack.services.cloudformation.provisioners import _RESOURCE_HANDLERS

if __name__ == "__main__":
    _RESOURCE_HANDLERS["Custom::S3AutoDeleteObjects"] = {"create": lambda logical_id, *_: (logical_id, {})}
    runpy.run_module("mangaassist.local.standins.emulator", run_name="__main__")
