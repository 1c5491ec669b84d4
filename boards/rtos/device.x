PROVIDE(UART0_RX = DefaultHandler);
PROVIDE(TIMER0 = DefaultHandler);
