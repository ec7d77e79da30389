# Writes the parts of the configuration that only the pod can know, into the current folder.
# It is sourced, after settings.sh.
# shellcheck shell=sh disable=SC2154
version=$(nginx -v 2>&1 | awk -F'[/.]' '/^nginx version/ { print $2 * 1000000 + $3 * 1000 + $4 }')
has_ipv6=$(awk '$4 == "00" { print "yes"; exit }' /proc/net/if_inet6 2>/dev/null || true)

workers=$NGINX_CPU_LIMIT
# Without a limit, that is all the cores of the node.
[ -n "$has_cpu_limit" ] || [ "$workers" -le 4 ] || workers=4
echo "worker_processes $workers;" >workers.conf

# A stopping nginx closes idle connections, and a client may be about to use one.
if [ "$version" -ge 1027004 ]; then echo "keepalive_min_timeout 5s;"; fi >keepalive_min_timeout.conf
if [ "$version" -lt 1027004 ]; then echo "keepalive_time 1s;"; fi >keepalive_time.conf

listen() {
    echo "listen $*;"
    [ -z "$has_ipv6" ] || echo "listen [::]:$*;"
}
listen_tls() {
    if [ "$version" -ge 1025001 ]; then listen "$@" ssl; else listen "$@" ssl http2; fi
}
listen "$health_port" >listen-health.conf
[ -z "${requests_port:-}" ] || listen "$requests_port" >listen-requests.conf
listen "$http_port" >listen-http.conf
listen "$http_port" default_server >listen-http-default.conf
listen_tls "$https_port" >listen-https.conf
listen_tls "$https_port" default_server >listen-https-default.conf
if [ "$version" -ge 1025001 ]; then echo "http2 on;"; fi >http2.conf

nameservers=$(awk '
    $1 == "nameserver" { servers = servers " " ($2 ~ /:/ ? "[" $2 "]" : $2) }
    END { print servers ? substr(servers, 2) : "127.0.0.1" }' /etc/resolv.conf)
echo "resolver $nameservers valid=5s$([ -n "$has_ipv6" ] || echo " ipv6=off");" >resolver.conf
# The official image's entry point offers this to templates.
export NGINX_LOCAL_RESOLVERS="${NGINX_LOCAL_RESOLVERS:-$nameservers}"

cluster_domain=$(awk '
    $1 == "search" { for (i = NF; i > 1; i--) if ($i ~ /^svc\./) domain = substr($i, 5) }
    END { print domain ? domain : "cluster.local" }' /etc/resolv.conf)
echo "default $cluster_domain;" >cluster-domain.conf

# An older nginx resolves an upstream's name only once, and fails to start if it is absent.
if [ -e "$installer/pools.conf" ] && [ "$version" -ge 1027003 ]; then
    echo "geo \$ngi_has_pools { default yes; }"
    awk -v domain="$cluster_domain" '{ sub(/\$[{]ngi_cluster_domain[}]/, domain); print }' "$installer/pools.conf"
else
    echo "geo \$ngi_has_pools { default no; }"
fi >pools.conf

image_types=/dev/null
for folder in /etc/nginx /usr/local/openresty/nginx/conf /opt/bitnami/nginx/conf /usr/local/nginx/conf; do
    [ ! -e $folder/mime.types ] || { image_types=$folder/mime.types; break; }
done
# The image's table adds the extensions that ours lacks. nginx would warn of each that came twice.
{
    echo "types {"
    cat "$installer/mime.types"
    awk '
        NR == FNR { sub(/;$/, ""); known[$NF]; next }
        { sub(/#.*/, ""); sub(/types[ \t]*[{]/, ""); gsub(/[}\r]/, ""); text = text " " $0 }
        END {
            for (count = split(text, entries, ";"); count; count--) {
                for (words = split(entries[count], word, " "); words > 1; words--)
                    if (!(word[words] in known) && entries[count] !~ /["\047]/) print word[1], word[words] ";"
            }
        }' "$installer/mime.types" $image_types
    echo "}"
} >mime-types.conf

for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem; do
    [ ! -s $bundle ] || { echo "proxy_ssl_trusted_certificate $bundle;"; break; }
done >authorities.conf
# With no authority to trust, no https upstream can be verified.
if [ -s authorities.conf ]; then
    echo "proxy_ssl_verify on; include $PWD/authorities.conf;"
else
    echo "return 502;"
fi >trust.conf

# As the official image does: only names that are set in the environment are replaced.
template_keys=
[ ! -e "$installer/template-keys" ] || template_keys=$(cat "$installer/template-keys")
for template in $template_keys; do
    # Only upper-case names are reported, since nginx's own variables look the same.
    awk -v key="$template" '{
        rest = $0
        while (match(rest, /\$[{][A-Za-z_][A-Za-z0-9_]*[}]|\$[A-Za-z_][A-Za-z0-9_]*/)) {
            name = found = substr(rest, RSTART, RLENGTH)
            gsub(/[${}]/, "", name)
            if (!(name in ENVIRON) && name !~ /[a-z]/ && key ~ /^own-/ && !told[name]++)
                print "nginx-installer: " name " is not set, and " key " uses it" >"/dev/stderr"
            printf "%s%s", substr(rest, 1, RSTART - 1), (name in ENVIRON ? ENVIRON[name] : found)
            rest = substr(rest, RSTART + RLENGTH)
        }
        print rest
    }' <"$installer/$template" >"$template"
done

# shellcheck source=/dev/null
[ ! -e "$installer/configure-grpc.sh" ] || . "$installer/configure-grpc.sh"
