"""Changing stored bytes or text only where a message has changed.

`changes` compares messages. `binary`, `text` and `json_text` each find the changed values in their
form and return splices, which `rewrite` applies and checks. The written forms share `layout`.
"""
