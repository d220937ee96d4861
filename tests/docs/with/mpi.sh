# Skips the page without Open MPI, or where the library needs a sanitizer's runtime.
command -v mpicc && command -v mpirun || exit 77
if ldd build/packaging/libdquob.so | grep -q 'san\.so'; then exit 77; fi
# Four ranks on this machine alone, whoever runs the test and however few its cores are.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_plm=isolated OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 OMPI_MCA_oob_tcp_if_include=lo
