"""The whole system on one machine, driven by the synthesized templates."""
