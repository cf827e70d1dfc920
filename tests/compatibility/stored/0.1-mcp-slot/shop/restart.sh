kill -TERM 1
