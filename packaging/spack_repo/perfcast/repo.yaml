repo:
  namespace: perfcast
  api: v2.0
