// Command workload is the only program in the tests' pods.
//
//	workload serve    answers HTTP on port 8080 with the pod's name and the caller's address
//	workload get URL  prints the answer of a server
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	if os.Args[1] == "serve" {
		name, _ := os.Hostname()
		fmt.Println(name, "is serving")
		log.Fatal(http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(w, name, "was called by", r.RemoteAddr)
		})))
	}
	response, err := (&http.Client{Timeout: 3 * time.Second}).Get(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.Copy(os.Stdout, response.Body); err != nil {
		log.Fatal(err)
	}
}
