vim.o.statusline = "%f background=%{&background}"
vim.cmd("autocmd FocusLost * write")
