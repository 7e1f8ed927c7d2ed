format: 1
reason: "Large pages overload the index"
base: "15350ccafa73a90bdf40cf74f262b278b236031f"
changes:
  - "79b8b814"  # search.inputSchema.properties.limit: The maximum of limit fell from 100 to 50.
