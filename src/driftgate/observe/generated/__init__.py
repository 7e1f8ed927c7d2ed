"""Generated calls: every tool, prompt and resource is called on two sealed servers, with made-up arguments."""
