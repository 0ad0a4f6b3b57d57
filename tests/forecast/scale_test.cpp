namespace perfcast::tests {}
