// MPI-IO. The calls without data are here also because they communicate, and those inner calls must not
// count.
#include "instrument/runtime/mpi/wrapper.h"

namespace perfcast::runtime::mpi {

PERFCAST_MPI(File_read, count_at<2>);
PERFCAST_MPI(File_read_all, count_at<2>);
PERFCAST_MPI(File_read_all_begin, count_at<2>);
PERFCAST_MPI(File_read_shared, count_at<2>);
PERFCAST_MPI(File_read_ordered, count_at<2>);
PERFCAST_MPI(File_read_ordered_begin, count_at<2>);
PERFCAST_MPI(File_write, count_at<2>);
PERFCAST_MPI(File_write_all, count_at<2>);
PERFCAST_MPI(File_write_all_begin, count_at<2>);
PERFCAST_MPI(File_write_shared, count_at<2>);
PERFCAST_MPI(File_write_ordered, count_at<2>);
PERFCAST_MPI(File_write_ordered_begin, count_at<2>);
PERFCAST_MPI(File_iread, count_at<2>);
PERFCAST_MPI(File_iread_all, count_at<2>);
PERFCAST_MPI(File_iread_shared, count_at<2>);
PERFCAST_MPI(File_iwrite, count_at<2>);
PERFCAST_MPI(File_iwrite_all, count_at<2>);
PERFCAST_MPI(File_iwrite_shared, count_at<2>);

PERFCAST_MPI(File_read_at, count_at<3>);
PERFCAST_MPI(File_read_at_all, count_at<3>);
PERFCAST_MPI(File_read_at_all_begin, count_at<3>);
PERFCAST_MPI(File_write_at, count_at<3>);
PERFCAST_MPI(File_write_at_all, count_at<3>);
PERFCAST_MPI(File_write_at_all_begin, count_at<3>);
PERFCAST_MPI(File_iread_at, count_at<3>);
PERFCAST_MPI(File_iread_at_all, count_at<3>);
PERFCAST_MPI(File_iwrite_at, count_at<3>);
PERFCAST_MPI(File_iwrite_at_all, count_at<3>);

PERFCAST_MPI(File_read_all_end, no_data);
PERFCAST_MPI(File_read_at_all_end, no_data);
PERFCAST_MPI(File_read_ordered_end, no_data);
PERFCAST_MPI(File_write_all_end, no_data);
PERFCAST_MPI(File_write_at_all_end, no_data);
PERFCAST_MPI(File_write_ordered_end, no_data);

PERFCAST_MPI(File_open, no_data);
PERFCAST_MPI(File_close, no_data);
PERFCAST_MPI(File_delete, no_data);
PERFCAST_MPI(File_sync, no_data);
PERFCAST_MPI(File_seek, no_data);
PERFCAST_MPI(File_seek_shared, no_data);
PERFCAST_MPI(File_get_position_shared, no_data);
PERFCAST_MPI(File_preallocate, no_data);
PERFCAST_MPI(File_get_size, no_data);
PERFCAST_MPI(File_set_size, no_data);
PERFCAST_MPI(File_set_view, no_data);
PERFCAST_MPI(File_set_info, no_data);
PERFCAST_MPI(File_set_atomicity, no_data);

}  // namespace perfcast::runtime::mpi
