// The link tests need a program, but run none.
int main() { return 0; }
