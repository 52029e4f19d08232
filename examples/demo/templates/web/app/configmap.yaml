apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  # Only a name in braces is a variable, so nginx keeps its $host and $uri.
  default.conf: |
    server {
      listen 8080;
      server_name ${domain};

      location /api/ {
        proxy_pass http://api.backend/;
        proxy_set_header Host $host;
      }

      location / {
        root /usr/share/nginx/html;
        try_files $uri /index.html;
        expires ${cache_seconds}s;
      }
    }
