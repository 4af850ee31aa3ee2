// Command workload is the only program in the tests' pods.
//
//	workload serve [FILE TEXT]  writes the file, and answers HTTP on port 8080 with the pod's name and the caller's address
//	workload get URL            prints the answer of a server, or a file
//	workload put FILE TEXT      writes the file
//	workload webhook            answers admission reviews on port 8443, with the certificate in $CERT and $KEY
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"syscall"
	"time"
)

func main() {
	if os.Args[1] == "webhook" {
		log.Fatal(webhook())
	}
	if os.Args[1] == "fill" {
		for {
			if _, err := syscall.Mmap(-1, 0, 32<<20, syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_POPULATE); err != nil {
				log.Fatal(err)
			}
		}
	}
	if os.Args[1] == "fail" {
		log.Fatal(os.Args[2])
	}
	if os.Args[1] == "metrics" {
		log.Fatal(http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/plain; version=0.0.4")
			fmt.Fprintf(w, "workload_scraped{path=%q,authorization=%q} 1\n", r.URL.Path, r.Header.Get("Authorization"))
		})))
	}
	if os.Args[1] == "put" {
		if err := os.WriteFile(os.Args[2], []byte(os.Args[3]), 0o644); err != nil {
			log.Fatal(err)
		}
		return
	}
	if os.Args[1] == "serve" {
		if len(os.Args) > 2 {
			if err := os.WriteFile(os.Args[2], []byte(os.Args[3]), 0o644); err != nil {
				log.Fatal(err)
			}
		}
		name, _ := os.Hostname()
		fmt.Println(name, "is serving")
		log.Fatal(http.ListenAndServe(":8080", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(w, name, "was called by", r.RemoteAddr)
		})))
	}
	if text, err := os.ReadFile(os.Args[2]); err == nil {
		fmt.Print(string(text))
		return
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
