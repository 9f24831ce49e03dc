"""Gates that people drew, read from FlowJo 10 workspaces and Gating-ML 2.0."""
