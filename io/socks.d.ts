import type { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';

export declare class Socks5Client extends EventEmitter {
  constructor(socket: Socket, login: { username: string; password: string });
  handshake(): void;
  connect(host: string, port: number): void;
}
