"""The values of ``survey`` that change how a curve is treated."""

ZTF = "ZTF"  # the data releases, whose ids are merged by position
ZTF_ALERTS = "ZTF alerts"
AAVSO = "AAVSO"
GAIA = "Gaia"
OGLE = "OGLE"
SIMULATED = "simulated"
