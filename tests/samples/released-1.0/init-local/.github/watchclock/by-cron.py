"""Posts the due message to WEBHOOK_URL as {"text": ...}, which Slack and Mattermost accept."""

import hashlib
import json
import os
import sys
import urllib.request

url, message = os.environ.get("WEBHOOK_URL"), os.environ["WATCHCLOCK_ITEM"]
if not url:
    sys.exit("WEBHOOK_URL is empty. Set the secret of that name.")

# A crash just after the post repeats it. A receiver that honours this key drops the copy.
key = hashlib.sha256(f"{os.environ['WATCHCLOCK_JOB']}/{message}".encode()).hexdigest()
headers = {"Content-Type": "application/json", "Idempotency-Key": key, "User-Agent": "watchclock"}
try:
    urllib.request.urlopen(urllib.request.Request(url, json.dumps({"text": message}).encode(), headers), timeout=30)
except OSError as error:
    sys.exit(f"The webhook did not take the message: {error}")
