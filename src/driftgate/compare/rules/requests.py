"""Rules about the requests that a server sends to its API during a generated call."""

from driftgate.compare.rules.model import Rule

# fmt: off
RULES: list[Rule] = [
    Rule("request-lost", "breaking", "request_changed", "high",
         "A call that sent a request to the server's API now sends none, or only reads where it wrote.",
         "The caller is told that it worked, and nothing was done.", None,
         "Send the request again. Look for an early return, a missing await or a wrong method."),
    Rule("request-header-lost", "breaking", "request_changed", "high",
         "A request lost its credential, the credential's scheme, or a header that the server always sent.",
         "The API refuses the request, or answers it in another way.", None,
         "Send it as before. Look for a renamed variable, or for headers that replace the shared ones."),
    Rule("argument-ignored", "breaking", "request_changed", "high",
         "An argument, one of its values or an item of a list changed the request, and now has no effect on it.",
         "The call still works, and does something other than the caller asked for.", None,
         "Pass the argument on again, or remove it from the schema."),
    Rule("request-changed", "non-breaking", "request_changed", "low",
         "A request has another method, path or host, a field moved or has another value, or the same made-up answer "
         "is read differently.",
         "Only the real API can tell whether that is right, so it is shown for review.", None),
    Rule("schema-caught-up", "non-breaking", "constraint_changed", "low",
         "A schema drops a few values, such as null or members of an enum, which the base server refused anyway.",
         "No call that worked is affected.", None),
]
# fmt: on
