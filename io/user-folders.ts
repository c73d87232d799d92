import { homedir } from 'node:os';
import { join } from 'node:path';

export function defaultCacheDir(): string {
  return join(process.env['XDG_CACHE_HOME'] || join(homedir(), '.cache'), 'bindata');
}

export function helmConfigFolder(env = process.env): string {
  const usual = process.platform === 'darwin' ? join(homedir(), 'Library/Preferences') : join(homedir(), '.config');
  return env['HELM_CONFIG_HOME'] || join(env['XDG_CONFIG_HOME'] || env['APPDATA'] || usual, 'helm');
}
