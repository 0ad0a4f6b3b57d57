! A job that changes files through gfortran's library.
program job
  character(len=16) :: line
  open (10, file='results', status='replace')
  write (10, '(a)') 'replaced'
  rewind (10)
  read (10, '(a)') line
  print '(a)', trim(line)
  open (11, file='log', position='append')
  write (11, '(a)') 'appended'
  open (12, file='checkpoint', status='old')
  close (12, status='delete')
  write (13, '(a)') 'in fort.13'
end program
