// Each of two ranks writes its number to one data set.
#include <hdf5.h>
#include <mpi.h>

int main(int count, char** words) {
  int rank;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  const hid_t file = H5Fcreate("results.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  const hsize_t ranks = 2, one = 1, place = (hsize_t)rank;
  const hid_t all = H5Screate_simple(1, &ranks, NULL);
  const hid_t set = H5Dcreate(file, "ranks", H5T_NATIVE_INT, all, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5Sselect_hyperslab(all, H5S_SELECT_SET, &place, NULL, &one, NULL);
  const int failed = H5Dwrite(set, H5T_NATIVE_INT, H5Screate_simple(1, &one, NULL), all, H5P_DEFAULT, &rank) < 0;
  H5Dclose(set);
  H5Fclose(file);
  return MPI_Finalize() || failed;
}
