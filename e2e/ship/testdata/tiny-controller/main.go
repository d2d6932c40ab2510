// Command tiny-controller compiles in moments for any architecture.
package main

func main() { println("tiny") }
