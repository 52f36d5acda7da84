#define SIGN -1
