! The Fortran 2018 module for programs that publish, over dquob/producer.h. Compile it with your
! program, as no two compilers share a .mod file.
!
! Trailing blanks are ignored. `time_ns` and `step` are integers of any kind, and `timeout` is a real
! or integer number of seconds, by default for ever. A call that fails stops the program with its
! message, unless it is given `stat`; dquob_error() then has the message.
module dquob
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: dquob_open, dquob_endpoint, dquob_advertise, dquob_wait_for_subscribers, dquob_set
  public :: dquob_publish, dquob_publish_bytes, dquob_advance, dquob_end, dquob_close, dquob_error
  public :: dquob_reload_keys, dquob_borrow, dquob_wants, dquob_set_block

  integer, parameter, public :: DQUOB_OK = 0, DQUOB_INVALID = 1, DQUOB_TIMEOUT = 2
  integer, parameter, public :: DQUOB_LIMIT = 3, DQUOB_DENIED = 4, DQUOB_FAILED = 5

  integer(c_int), parameter :: int8_type = 102, int16_type = 104, int32_type = 106, int64_type = 108
  integer(c_int), parameter :: float32_type = 110, float64_type = 111

  type, public :: dquob_node
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, public :: dquob_channel
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! Copies a scalar, or an array of any rank, into a field of the next event. The elements stay in
  ! their order, so subscribers, who are row-major, see the axes reversed: a(nx, ny) is [ny, nx].
  interface dquob_set
    module procedure set_int8, set_int16, set_int32, set_int64, set_float32, set_float64
    module procedure set_logical, set_text
  end interface

  ! As dquob_set, for a block of a larger array. `start` has the subscripts, from 1, of the block's
  ! first element in that array, and `whole` has that array's shape. Both are in Fortran's order.
  interface dquob_set_block
    module procedure block_int8, block_int16, block_int32, block_int64
    module procedure block_float32, block_float64
  end interface

  ! Points `elements` at a field of the next event, which has the shape `lengths`. Write all of them
  ! before dquob_publish; nothing is copied. For several axes, remap it: a(1:nx, 1:ny) => elements.
  interface dquob_borrow
    module procedure borrow_int8, borrow_int16, borrow_int32, borrow_int64
    module procedure borrow_float32, borrow_float64
  end interface

  interface
    type(c_ptr) function c_error() bind(c, name='dquob_error')
      import
    end function
    integer(c_int) function c_open(listen, options, node) bind(c, name='dquob_open')
      import
      type(c_ptr), value :: listen
      type(c_ptr), intent(in) :: options(*)
      type(c_ptr), intent(out) :: node
    end function
    type(c_ptr) function c_endpoint(node, index) bind(c, name='dquob_endpoint')
      import
      type(c_ptr), value :: node
      integer(c_size_t), value :: index
    end function
    integer(c_int) function c_reload_keys(node) bind(c, name='dquob_reload_keys')
      import
      type(c_ptr), value :: node
    end function
    integer(c_int) function c_advertise(node, name, schema, options, channel) &
        bind(c, name='dquob_advertise')
      import
      type(c_ptr), value :: node, schema
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(in) :: options(*)
      type(c_ptr), intent(out) :: channel
    end function
    integer(c_int) function c_wait(channel, count, timeout) &
        bind(c, name='dquob_wait_for_subscribers')
      import
      type(c_ptr), value :: channel
      integer(c_size_t), value :: count
      real(c_double), value :: timeout
    end function
    subroutine c_set_text(channel, field, text) bind(c, name='dquob_set_text')
      import
      type(c_ptr), value :: channel
      character(kind=c_char), intent(in) :: field(*), text(*)
    end subroutine
    subroutine c_set_array(channel, field, element, data, rank, lengths) &
        bind(c, name='dquob_set_array')
      import
      type(c_ptr), value :: channel, data
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int), value :: element
      integer(c_size_t), value :: rank
      integer(c_size_t), intent(in) :: lengths(*)
    end subroutine
    subroutine c_set_block(channel, field, element, data, rank, lengths, start, whole) &
        bind(c, name='dquob_set_block')
      import
      type(c_ptr), value :: channel, data, start, whole
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int), value :: element
      integer(c_size_t), value :: rank
      integer(c_size_t), intent(in) :: lengths(*)
    end subroutine
    type(c_ptr) function c_borrow(channel, field, element, rank, lengths) &
        bind(c, name='dquob_borrow_array')
      import
      type(c_ptr), value :: channel
      character(kind=c_char), intent(in) :: field(*)
      integer(c_int), value :: element
      integer(c_size_t), value :: rank
      integer(c_size_t), intent(in) :: lengths(*)
    end function
    integer(c_int) function c_wants(channel, time_ns, step, wanted) bind(c, name='dquob_wants')
      import
      type(c_ptr), value :: channel
      integer(c_int64_t), value :: time_ns, step
      integer(c_int), intent(out) :: wanted
    end function
    integer(c_int) function c_publish(channel, time_ns, step, timeout) bind(c, name='dquob_publish')
      import
      type(c_ptr), value :: channel
      integer(c_int64_t), value :: time_ns, step
      real(c_double), value :: timeout
    end function
    integer(c_int) function c_publish_bytes(channel, bytes, count, time_ns, step, timeout) &
        bind(c, name='dquob_publish_bytes')
      import
      type(c_ptr), value :: channel
      integer(c_int8_t), intent(in) :: bytes(*)
      integer(c_size_t), value :: count
      integer(c_int64_t), value :: time_ns, step
      real(c_double), value :: timeout
    end function
    integer(c_int) function c_advance(channel, time_ns, step) bind(c, name='dquob_advance')
      import
      type(c_ptr), value :: channel
      integer(c_int64_t), value :: time_ns, step
    end function
    integer(c_int) function c_end(channel, error, timeout) bind(c, name='dquob_end')
      import
      type(c_ptr), value :: channel, error
      real(c_double), value :: timeout
    end function
    integer(c_int) function c_close(node, timeout) bind(c, name='dquob_close')
      import
      type(c_ptr), value :: node
      real(c_double), value :: timeout
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine dquob_open(node, listen, options, stat)
    type(dquob_node), intent(out) :: node
    character(*), intent(in), optional :: listen, options(:)
    integer, intent(out), optional :: stat
    character(kind=c_char), allocatable, target :: listen_text(:), option_text(:)
    type(c_ptr), allocatable :: list(:)
    type(c_ptr) :: address
    call to_c(listen, listen_text, address)
    call list_to_c(options, option_text, list)
    call report(c_open(address, list, node%handle), stat)
  end subroutine

  ! The first endpoint, or the `index`th, counting from 1. Empty past the last.
  function dquob_endpoint(node, index) result(endpoint)
    type(dquob_node), intent(in) :: node
    integer, intent(in), optional :: index
    character(:), allocatable :: endpoint
    integer(c_size_t) :: position
    position = 0
    if (present(index)) position = index - 1
    call from_c(c_endpoint(node%handle, position), endpoint)
  end function

  subroutine dquob_reload_keys(node, stat)
    type(dquob_node), intent(in) :: node
    integer, intent(out), optional :: stat
    call report(c_reload_keys(node%handle), stat)
  end subroutine

  subroutine dquob_advertise(node, name, channel, schema, options, stat)
    type(dquob_node), intent(in) :: node
    character(*), intent(in) :: name
    type(dquob_channel), intent(out) :: channel
    character(*), intent(in), optional :: schema, options(:)
    integer, intent(out), optional :: stat
    character(kind=c_char), allocatable, target :: schema_text(:), option_text(:)
    type(c_ptr), allocatable :: list(:)
    type(c_ptr) :: address
    call to_c(schema, schema_text, address)
    call list_to_c(options, option_text, list)
    call report(c_advertise(node%handle, trim(name)//c_null_char, address, list, channel%handle), &
                stat)
  end subroutine

  subroutine dquob_wait_for_subscribers(channel, count, timeout, stat)
    type(dquob_channel), intent(in) :: channel
    integer, intent(in) :: count
    class(*), intent(in), optional :: timeout
    integer, intent(out), optional :: stat
    call report(c_wait(channel%handle, int(max(count, 0), c_size_t), seconds(timeout)), stat)
  end subroutine

  ! If `wanted` is false, the event counts as published.
  subroutine dquob_wants(channel, wanted, time_ns, step, stat)
    type(dquob_channel), intent(in) :: channel
    logical, intent(out) :: wanted
    class(*), intent(in), optional :: time_ns, step
    integer, intent(out), optional :: stat
    integer(c_int) :: answer
    call report(c_wants(channel%handle, stamp(time_ns), stamp(step), answer), stat)
    wanted = answer /= 0
  end subroutine

  subroutine dquob_publish(channel, time_ns, step, timeout, stat)
    type(dquob_channel), intent(in) :: channel
    class(*), intent(in), optional :: time_ns, step, timeout
    integer, intent(out), optional :: stat
    call report(c_publish(channel%handle, stamp(time_ns), stamp(step), seconds(timeout)), stat)
  end subroutine

  subroutine dquob_publish_bytes(channel, bytes, time_ns, step, timeout, stat)
    type(dquob_channel), intent(in) :: channel
    integer(c_int8_t), intent(in) :: bytes(:)
    class(*), intent(in), optional :: time_ns, step, timeout
    integer, intent(out), optional :: stat
    call report(c_publish_bytes(channel%handle, bytes, size(bytes, kind=c_size_t), &
                                stamp(time_ns), stamp(step), seconds(timeout)), stat)
  end subroutine

  subroutine dquob_advance(channel, time_ns, step, stat)
    type(dquob_channel), intent(in) :: channel
    class(*), intent(in), optional :: time_ns, step
    integer, intent(out), optional :: stat
    call report(c_advance(channel%handle, stamp(time_ns), stamp(step)), stat)
  end subroutine

  subroutine dquob_end(channel, error, timeout, stat)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in), optional :: error
    class(*), intent(in), optional :: timeout
    integer, intent(out), optional :: stat
    character(kind=c_char), allocatable, target :: error_text(:)
    type(c_ptr) :: address
    call to_c(error, error_text, address)
    call report(c_end(channel%handle, address, seconds(timeout)), stat)
  end subroutine

  subroutine dquob_close(node, timeout, stat)
    type(dquob_node), intent(inout) :: node
    class(*), intent(in), optional :: timeout
    integer, intent(out), optional :: stat
    integer(c_int) :: code
    code = c_close(node%handle, seconds(timeout))
    node%handle = c_null_ptr
    call report(code, stat)
  end subroutine

  function dquob_error() result(message)
    character(:), allocatable :: message
    call from_c(c_error(), message)
  end function

  subroutine set_int8(channel, field, value)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int8_t), intent(in), contiguous, target :: value(..)
    call set_elements(channel, field, int8_type, value, shape(value, c_size_t))
  end subroutine

  subroutine set_int16(channel, field, value)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int16_t), intent(in), contiguous, target :: value(..)
    call set_elements(channel, field, int16_type, value, shape(value, c_size_t))
  end subroutine

  subroutine set_int32(channel, field, value)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int32_t), intent(in), contiguous, target :: value(..)
    call set_elements(channel, field, int32_type, value, shape(value, c_size_t))
  end subroutine

  subroutine set_int64(channel, field, value)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int64_t), intent(in), contiguous, target :: value(..)
    call set_elements(channel, field, int64_type, value, shape(value, c_size_t))
  end subroutine

  subroutine set_float32(channel, field, value)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    real(c_float), intent(in), contiguous, target :: value(..)
    call set_elements(channel, field, float32_type, value, shape(value, c_size_t))
  end subroutine

  subroutine set_float64(channel, field, value)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    real(c_double), intent(in), contiguous, target :: value(..)
    call set_elements(channel, field, float64_type, value, shape(value, c_size_t))
  end subroutine

  ! The size of a logical, and the bits that mean true, are the compiler's own.
  subroutine set_logical(channel, field, value)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    logical, intent(in), contiguous, target :: value(..)
    logical, pointer :: flat(:)
    integer(c_int8_t), allocatable, target :: bytes(:)
    allocate (bytes(size(value, kind=c_size_t)))
    if (size(bytes) > 0) then
      call c_f_pointer(c_loc(value), flat, shape(bytes))
      bytes(:) = merge(1_c_int8_t, 0_c_int8_t, flat)
    end if
    call set_elements(channel, field, int8_type, bytes, shape(value, c_size_t))
  end subroutine

  subroutine set_text(channel, field, value)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field, value
    call c_set_text(channel%handle, trim(field)//c_null_char, trim(value)//c_null_char)
  end subroutine

  subroutine set_elements(channel, field, element, value, lengths)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int), intent(in) :: element
    type(*), intent(in), target :: value(..)
    integer(c_size_t), intent(in) :: lengths(:)
    integer(c_size_t) :: reversed(size(lengths))
    type(c_ptr) :: address
    ! An assumed-size array has -1 as its last length, which C takes to be too large.
    reversed = lengths(size(lengths):1:-1)
    address = c_null_ptr
    if (all(lengths > 0)) address = c_loc(value)
    call c_set_array(channel%handle, trim(field)//c_null_char, element, address, &
                     size(lengths, kind=c_size_t), reversed)
  end subroutine

  subroutine block_int8(channel, field, value, start, whole)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int8_t), intent(in), contiguous, target :: value(..)
    integer, intent(in) :: start(:), whole(:)
    call block_elements(channel, field, int8_type, value, shape(value, c_size_t), start, whole)
  end subroutine

  subroutine block_int16(channel, field, value, start, whole)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int16_t), intent(in), contiguous, target :: value(..)
    integer, intent(in) :: start(:), whole(:)
    call block_elements(channel, field, int16_type, value, shape(value, c_size_t), start, whole)
  end subroutine

  subroutine block_int32(channel, field, value, start, whole)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int32_t), intent(in), contiguous, target :: value(..)
    integer, intent(in) :: start(:), whole(:)
    call block_elements(channel, field, int32_type, value, shape(value, c_size_t), start, whole)
  end subroutine

  subroutine block_int64(channel, field, value, start, whole)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int64_t), intent(in), contiguous, target :: value(..)
    integer, intent(in) :: start(:), whole(:)
    call block_elements(channel, field, int64_type, value, shape(value, c_size_t), start, whole)
  end subroutine

  subroutine block_float32(channel, field, value, start, whole)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    real(c_float), intent(in), contiguous, target :: value(..)
    integer, intent(in) :: start(:), whole(:)
    call block_elements(channel, field, float32_type, value, shape(value, c_size_t), start, whole)
  end subroutine

  subroutine block_float64(channel, field, value, start, whole)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    real(c_double), intent(in), contiguous, target :: value(..)
    integer, intent(in) :: start(:), whole(:)
    call block_elements(channel, field, float64_type, value, shape(value, c_size_t), start, whole)
  end subroutine

  subroutine block_elements(channel, field, element, value, lengths, start, whole)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int), intent(in) :: element
    type(*), intent(in), target :: value(..)
    integer(c_size_t), intent(in) :: lengths(:)
    integer, intent(in) :: start(:), whole(:)
    integer(c_size_t), target :: reversed(size(lengths)), offsets(size(start)), extents(size(whole))
    type(c_ptr) :: address, offsets_address, extents_address
    reversed = lengths(size(lengths):1:-1)
    offsets = int(start(size(start):1:-1), c_size_t) - 1
    extents = whole(size(whole):1:-1)
    address = c_null_ptr
    if (all(lengths > 0)) address = c_loc(value)
    ! C refuses a null, and so reports a vector of the wrong length.
    offsets_address = c_null_ptr
    extents_address = c_null_ptr
    if (size(lengths) > 0 .and. size(start) == size(lengths)) offsets_address = c_loc(offsets)
    if (size(lengths) > 0 .and. size(whole) == size(lengths)) extents_address = c_loc(extents)
    call c_set_block(channel%handle, trim(field)//c_null_char, element, address, &
                     size(lengths, kind=c_size_t), reversed, offsets_address, extents_address)
  end subroutine

  subroutine borrow_int8(channel, field, elements, lengths, stat)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int8_t), pointer, contiguous, intent(out) :: elements(:)
    integer, intent(in) :: lengths(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    nullify (elements)
    call borrow_elements(channel, field, int8_type, lengths, address, stat)
    if (c_associated(address)) call c_f_pointer(address, elements, [product(lengths)])
  end subroutine

  subroutine borrow_int16(channel, field, elements, lengths, stat)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int16_t), pointer, contiguous, intent(out) :: elements(:)
    integer, intent(in) :: lengths(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    nullify (elements)
    call borrow_elements(channel, field, int16_type, lengths, address, stat)
    if (c_associated(address)) call c_f_pointer(address, elements, [product(lengths)])
  end subroutine

  subroutine borrow_int32(channel, field, elements, lengths, stat)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int32_t), pointer, contiguous, intent(out) :: elements(:)
    integer, intent(in) :: lengths(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    nullify (elements)
    call borrow_elements(channel, field, int32_type, lengths, address, stat)
    if (c_associated(address)) call c_f_pointer(address, elements, [product(lengths)])
  end subroutine

  subroutine borrow_int64(channel, field, elements, lengths, stat)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int64_t), pointer, contiguous, intent(out) :: elements(:)
    integer, intent(in) :: lengths(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    nullify (elements)
    call borrow_elements(channel, field, int64_type, lengths, address, stat)
    if (c_associated(address)) call c_f_pointer(address, elements, [product(lengths)])
  end subroutine

  subroutine borrow_float32(channel, field, elements, lengths, stat)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    real(c_float), pointer, contiguous, intent(out) :: elements(:)
    integer, intent(in) :: lengths(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    nullify (elements)
    call borrow_elements(channel, field, float32_type, lengths, address, stat)
    if (c_associated(address)) call c_f_pointer(address, elements, [product(lengths)])
  end subroutine

  subroutine borrow_float64(channel, field, elements, lengths, stat)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    real(c_double), pointer, contiguous, intent(out) :: elements(:)
    integer, intent(in) :: lengths(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    nullify (elements)
    call borrow_elements(channel, field, float64_type, lengths, address, stat)
    if (c_associated(address)) call c_f_pointer(address, elements, [product(lengths)])
  end subroutine

  subroutine borrow_elements(channel, field, element, lengths, address, stat)
    type(dquob_channel), intent(in) :: channel
    character(*), intent(in) :: field
    integer(c_int), intent(in) :: element
    integer, intent(in) :: lengths(:)
    type(c_ptr), intent(out) :: address
    integer, intent(out), optional :: stat
    integer(c_size_t) :: reversed(size(lengths))
    reversed = lengths(size(lengths):1:-1)
    address = c_borrow(channel%handle, trim(field)//c_null_char, element, &
                       size(lengths, kind=c_size_t), reversed)
    call report(int(merge(DQUOB_OK, DQUOB_INVALID, c_associated(address)), c_int), stat)
  end subroutine

  integer(c_int64_t) function stamp(value)
    class(*), intent(in), optional :: value
    stamp = ibset(0_c_int64_t, 63)
    if (.not. present(value)) return
    select type (value)
    type is (integer(c_int8_t))
      stamp = value
    type is (integer(c_int16_t))
      stamp = value
    type is (integer(c_int32_t))
      stamp = value
    type is (integer(c_int64_t))
      stamp = value
    class default
      error stop 'dquob: time_ns and step must be integers'
    end select
  end function

  real(c_double) function seconds(timeout)
    class(*), intent(in), optional :: timeout
    seconds = -1
    if (.not. present(timeout)) return
    select type (timeout)
    type is (real(c_float))
      seconds = timeout
    type is (real(c_double))
      seconds = timeout
    type is (integer(c_int32_t))
      seconds = timeout
    type is (integer(c_int64_t))
      seconds = real(timeout, c_double)
    class default
      error stop 'dquob: a timeout must be a number of seconds'
    end select
  end function

  subroutine report(code, stat)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = code
    else if (code /= DQUOB_OK) then
      write (error_unit, '(2a)') 'dquob: ', dquob_error()
      error stop 1
    end if
  end subroutine

  ! `address` is null if there is no text, and otherwise valid for as long as `storage` is.
  subroutine to_c(text, storage, address)
    character(*), intent(in), optional :: text
    character(kind=c_char), allocatable, target, intent(out) :: storage(:)
    type(c_ptr), intent(out) :: address
    address = c_null_ptr
    if (.not. present(text)) return
    storage = transfer(trim(text)//c_null_char, [c_null_char])
    address = c_loc(storage)
  end subroutine

  subroutine list_to_c(texts, storage, list)
    character(*), intent(in), optional :: texts(:)
    character(kind=c_char), allocatable, target, intent(out) :: storage(:)
    type(c_ptr), allocatable, intent(out) :: list(:)
    integer :: i, first, length
    if (.not. present(texts)) then
      list = [c_null_ptr]
      return
    end if
    allocate (storage(size(texts) * (len(texts) + 1)), source=c_null_char)
    allocate (list(size(texts) + 1))
    list(size(list)) = c_null_ptr
    do i = 1, size(texts)
      first = (i - 1) * (len(texts) + 1) + 1
      length = len_trim(texts(i))
      storage(first:first + length - 1) = transfer(texts(i), c_null_char, length)
      list(i) = c_loc(storage(first))
    end do
  end subroutine

  subroutine from_c(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    if (.not. c_associated(address)) then
      text = ''
      return
    end if
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    if (len(text) > 0) text = transfer(letters, text)
  end subroutine

end module dquob
