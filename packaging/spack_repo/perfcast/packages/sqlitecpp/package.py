from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *


class Sqlitecpp(CMakePackage):
    """A C++ wrapper of SQLite. Perfcast needs it, and Spack's own repository lacks it."""

    homepage = "https://github.com/SRombauts/SQLiteCpp"
    git = "https://github.com/SRombauts/SQLiteCpp.git"

    version("3.3.1", tag="3.3.1", commit="fe6086c12679d8744c02fa03e83e75feca2413d8")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("sqlite +column_metadata")

    def cmake_args(self):
        return [
            self.define("BUILD_SHARED_LIBS", True),
            self.define("SQLITECPP_INTERNAL_SQLITE", False),
            self.define("SQLITECPP_RUN_CPPCHECK", False),
            self.define("SQLITECPP_RUN_CPPLINT", False),
        ]
