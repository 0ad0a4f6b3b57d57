namespace perfcast::forecast {}
