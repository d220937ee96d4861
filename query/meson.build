subdir('syntax')
subdir('expr')
subdir('operators')
