# Writes through libraries that Julia loads with RTLD_DEEPBIND.
using LibGit2

file = ccall(:fopen, Ptr{Cvoid}, (Cstring, Cstring), "notes", "w")
ccall(:fputs, Cint, (Cstring, Ptr{Cvoid}), "from Julia\n", file)
ccall(:fclose, Cint, (Ptr{Cvoid},), file)
repository = LibGit2.init(".")
LibGit2.add!(repository, "notes")
author = LibGit2.Signature("job", "job@localhost", 0, 0)
println(LibGit2.commit(repository, "notes"; author, committer = author), " ", readdir("."))
