image: ""
