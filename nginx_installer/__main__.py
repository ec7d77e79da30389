from nginx_installer.cli import main

main(prog_name="nginx-installer")
