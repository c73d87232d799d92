/** It stands apart so that a command can name the file without loading the config's schema. */
export const CONFIG_FILE = 'bindata.yaml';
