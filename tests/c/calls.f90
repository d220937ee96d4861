! Makes every call of the module. programs_test.py reads what it prints and publishes.
program calls
  use, intrinsic :: iso_fortran_env
  use dquob
  implicit none
  character(*), parameter :: schema = 'table T { grid: [float]; grid_shape: [int]; part: [long]; &
    &none: [double]; none_shape: [int]; tiny: byte; small: [short]; mask: [bool]; flag: bool; &
    &label: string; x: double; &
    &tile: [int]; tile_shape: [int]; tile_start: [int]; tile_whole: [int]; }'
  ! A table with no field set.
  integer(int8), parameter :: empty(12) = int([8, 0, 0, 0, 4, 0, 4, 0, 4, 0, 0, 0], int8)
  character(20) :: label = 'padded'
  type(dquob_node) :: node
  type(dquob_channel) :: channel
  integer :: i, stat, numbers(4, 3)
  double precision :: none(0, 2)
  real, pointer, contiguous :: elements(:), grid(:, :, :)
  logical :: wanted

  call dquob_open(node, options=['nmae=x'], stat=stat)
  print '(i0, 1x, a)', stat, dquob_error()
  call dquob_open(node, 'tcp://127.0.0.1:*', [character(30) :: 'name=model', 'workers=1', &
                                              'memory=100000000'])
  call dquob_reload_keys(node, stat)
  print '(i0, 1x, a)', stat, dquob_error()
  call dquob_advertise(node, 't', channel, schema, [character(30) :: 'own_clock=true'])
  call dquob_wait_for_subscribers(channel, 1, timeout=0.001, stat=stat)
  print '(l1, 1x, i0)', stat == DQUOB_TIMEOUT, len(dquob_endpoint(node, 2))
  print '(a)', dquob_endpoint(node)
  flush (output_unit)
  call dquob_wait_for_subscribers(channel, 1, timeout=100)

  numbers = reshape([(i, i=1, 12)], shape(numbers))
  call dquob_set_block(channel, 'tile', numbers, start=[0, 1], whole=shape(numbers))
  call dquob_publish(channel, time_ns=0, stat=stat)
  print '(i0, 1x, a)', stat, dquob_error()
  call dquob_set_block(channel, 'tile', numbers, start=[1], whole=shape(numbers))
  call dquob_publish(channel, time_ns=0, stat=stat)
  print '(i0, 1x, a)', stat, dquob_error()

  call dquob_wants(channel, wanted, time_ns=10_int64**18, step=3)
  if (.not. wanted) error stop 'the subscriber takes everything'
  call dquob_borrow(channel, 'grid', elements, [3, 2, 1])
  grid(1:3, 1:2, 1:1) => elements
  grid = reshape([(real(i), i=1, 6)], shape(grid))
  call dquob_set(channel, 'part', numbers(1:4:2, 2:3))
  call dquob_set_block(channel, 'tile', numbers(2:4, 3:3), start=[2, 3], whole=shape(numbers))
  call dquob_set(channel, 'none', none)
  call dquob_set(channel, 'tiny', -7_int8)
  call dquob_set(channel, 'small', [1_int16, -2_int16])
  call dquob_set(channel, 'mask', numbers(2, :) > 2)
  call dquob_set(channel, 'flag', .true.)
  call dquob_set(channel, 'label  ', label)
  call dquob_set(channel, 'x', 2_int64**40)
  call dquob_publish(channel, time_ns=10_int64**18, step=3)
  call dquob_advance(channel, step=5_int64)
  call dquob_publish_bytes(channel, empty, 10_int64**18, 5, 100d0)
  call dquob_end(channel, error='diverged')
  call dquob_close(node, timeout=100)
  call dquob_close(node)

  ! Without `stat`, this stops the program.
  call dquob_advertise(node, 't', channel, schema)
end program calls
