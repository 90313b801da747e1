"""Print the address of a deployed stack, from `sam list stack-outputs --output json` on standard input."""

import json
import sys

outputs = {output["OutputKey"]: output["OutputValue"] for output in json.load(sys.stdin)}
print(f"To publish prices: export LOOPCOST_PRICES={outputs['Prices']}")
print(outputs["Url"])
