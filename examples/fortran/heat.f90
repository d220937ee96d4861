! Lets heat spread through a plate from its hot edge, and publishes the plate at each step.
! Usage: fortran_heat [ENDPOINT]
program heat
  use dquob
  implicit none
  integer, parameter :: nx = 32, ny = 24, steps = 50
  character(256) :: endpoint = 'tcp://127.0.0.1:7400'
  type(dquob_node) :: node
  type(dquob_channel) :: channel
  double precision :: plate(nx, ny)
  integer :: step

  if (command_argument_count() > 0) call get_command_argument(1, endpoint)
  call dquob_open(node, endpoint)
  call dquob_advertise(node, 'plate', channel, options=['allow_blocking=true'], &
                       schema='table Plate { celsius: [double]; celsius_shape: [long]; }')
  call dquob_wait_for_subscribers(channel, 1)

  plate = 0
  plate(:, 1) = 100
  do step = 1, steps
    plate(2:nx-1, 2:ny-1) = (plate(2:nx-1, :ny-2) + plate(2:nx-1, 3:) &
                             + plate(:nx-2, 2:ny-1) + plate(3:, 2:ny-1)) / 4
    call dquob_set(channel, 'celsius', plate)
    call dquob_publish(channel, step=step)
    call dquob_advance(channel, step=step + 1)
  end do
  call dquob_end(channel)
  call dquob_close(node)
end program heat
