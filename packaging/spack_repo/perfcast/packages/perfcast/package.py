from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage

from spack.package import *


class Perfcast(CMakePackage, CudaPackage):
    """Predicts how long HPC jobs take, and tunes them."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    version("main", branch="main")

    variant("llvm", default=True, description="Build the pass and the drop-in compilers")
    variant("fortran", default=False, when="+llvm", description="Flang, for perfcast-mpifort")
    variant("papi", default=True, description="Read counters through PAPI")
    variant("workloads", default=False, description="Build the subject programs")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("cli11@2.1:")
    depends_on("eigen@3.4:")
    depends_on("fmt@9: +pic")
    depends_on("libarchive")
    depends_on("libcsv")
    depends_on("nlohmann-json@3.11:")
    depends_on("pegtl@3.2:3")
    depends_on("re2")
    depends_on("sqlite")
    depends_on("sqlitecpp")
    depends_on("tomlplusplus@3.3:")
    depends_on("xgboost@1.7:")
    depends_on("zlib-api")

    # The plugin takes LLVM's symbols from the compiler that loads it.
    depends_on("llvm@19 +clang +link_llvm_dylib", when="+llvm", type=("build", "link", "run"))
    depends_on("llvm +flang +mlir", when="+fortran", type=("build", "link", "run"))
    depends_on("python@3.9:", type="build")
    depends_on("papi@7:", when="+papi")
    depends_on("mpi", when="+workloads")
    depends_on("openblas", when="+workloads")
    depends_on("cuda@12:", when="+cuda")

    conflicts("%gcc@:11", msg="Perfcast needs GCC 12 or later")

    def cmake_args(self):
        args = [
            self.define("PERFCAST_WITH_TESTS", False),
            self.define("CMAKE_UNITY_BUILD", True),
            self.define("CMAKE_UNITY_BUILD_BATCH_SIZE", "0"),
            self.define_from_variant("PERFCAST_WITH_LLVM", "llvm"),
            self.define_from_variant("PERFCAST_WITH_PAPI", "papi"),
            self.define_from_variant("PERFCAST_WITH_WORKLOADS", "workloads"),
            self.define_from_variant("PERFCAST_WITH_CUDA", "cuda"),
        ]
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            args.append(self.define_from_variant("CMAKE_CUDA_ARCHITECTURES", "cuda_arch"))
        return args
