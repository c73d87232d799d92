import type { Config, RegistryConfig } from '../core/generated/config.ts';

/** How to reach other machines. Requests that share one of these share their connections. */
export type Network = {
  /** The folder of bindata.yaml. */
  readonly root: string;
  readonly registries: Config['registries'];
  readonly onProgress: (message: string) => void;
};

/** What every fetch in one run shares. */
export type FetchContext = Network & { readonly cacheDir: string; readonly offline: boolean };

export function settingsFor(host: string, { registries = {} }: Network): RegistryConfig {
  return (Object.hasOwn(registries, host) ? registries[host] : undefined) ?? {};
}
