import { homedir } from 'node:os';
import { join } from 'node:path';
import { ignoringErrors } from './files.ts';

/** A container may run as a user that its image does not know, and who then has none. */
export function homeFolder(env = process.env): string {
  return env['HOME'] ?? ignoringErrors(homedir) ?? '/';
}

export function defaultCacheDir(): string {
  return join(process.env['XDG_CACHE_HOME'] || join(homeFolder(), '.cache'), 'bindata');
}

export function helmConfigFolder(env = process.env): string {
  const usual =
    process.platform === 'darwin' ? join(homeFolder(), 'Library/Preferences') : join(homeFolder(), '.config');
  return env['HELM_CONFIG_HOME'] || join(env['XDG_CONFIG_HOME'] || env['APPDATA'] || usual, 'helm');
}
