//! Eight inputs, which the ADC scans without pause into a ring of buffers in SRAM.

use core::array;

use stm32f4xx_hal::ClearFlags;
use stm32f4xx_hal::adc::config::{AdcConfig, Clock, Continuous, Dma, SampleTime, Scan, Sequence};
use stm32f4xx_hal::adc::{Adc, Temperature, Vref};
use stm32f4xx_hal::dma::config::DmaConfig;
use stm32f4xx_hal::dma::{DMAError, DmaFlag, PeripheralToMemory, Stream0, StreamsTuple, Transfer};
use stm32f4xx_hal::gpio::{Analog, PA4, PA5, PA6, PA7, PC4, PC5};
use stm32f4xx_hal::pac::{ADC1, DMA2};
use stm32f4xx_hal::rcc::Rcc;

/// Six pins, the chip's temperature, and its reference voltage.
pub const INPUTS: usize = 8;
/// A reading takes 492 cycles of 10.5 MHz, so this many scans take 12 ms.
const SCANS: usize = 32;

type Buffer = [u16; SCANS * INPUTS];

/// The pins that are read.
pub type Pins = (
    PA4<Analog>,
    PA5<Analog>,
    PA6<Analog>,
    PA7<Analog>,
    PC4<Analog>,
    PC5<Analog>,
);

/// The ADC at work. It raises `DMA2_STREAM0` for each full buffer.
pub struct Scanner {
    transfer: Transfer<Stream0<DMA2>, 0, Adc<ADC1>, PeripheralToMemory, &'static mut Buffer>,
    spare: Option<&'static mut Buffer>,
}

impl Scanner {
    /// Starts it. It works once.
    pub fn start(adc: ADC1, dma: DMA2, pins: &Pins, rcc: &mut Rcc) -> Self {
        let config = AdcConfig::default()
            .clock(Clock::Pclk2_div_8)
            .scan(Scan::Enabled)
            .continuous(Continuous::Continuous)
            .dma(Dma::Continuous);
        let mut adc = Adc::new(adc, true, config, rcc);
        adc.enable_temperature_and_vref();
        let time = SampleTime::Cycles_480;
        adc.configure_channel(&pins.0, Sequence::One, time);
        adc.configure_channel(&pins.1, Sequence::Two, time);
        adc.configure_channel(&pins.2, Sequence::Three, time);
        adc.configure_channel(&pins.3, Sequence::Four, time);
        adc.configure_channel(&pins.4, Sequence::Five, time);
        adc.configure_channel(&pins.5, Sequence::Six, time);
        adc.configure_channel(&Temperature, Sequence::Seven, time);
        adc.configure_channel(&Vref, Sequence::Eight, time);

        // With two buffers the stream is circular: it goes on with one while the other is exchanged.
        let [first, second, spare] =
            defmt::unwrap!(cortex_m::singleton!(: [Buffer; 3] = [[0; _]; 3]));
        let config = DmaConfig::default()
            .memory_increment(true)
            .double_buffer(true)
            .transfer_complete_interrupt(true);
        let stream = StreamsTuple::new(dma, rcc).0;
        let mut transfer =
            Transfer::init_peripheral_to_memory(stream, adc, first, Some(second), config);
        transfer.start(Adc::start_conversion);
        Self {
            transfer,
            spare: Some(spare),
        }
    }

    /// Gives up a buffer that has been full for an unknown time. The stream may be about to switch to
    /// it, and would stop for good if its address were written just then.
    pub fn skip(&mut self) {
        self.transfer.clear_flags(DmaFlag::TransferComplete);
    }

    /// The mean of each input in the buffer that has just been filled, unless that was missed.
    pub fn take_readings(&mut self) -> Option<[u16; INPUTS]> {
        let (buffer, is_fresh) = match self.transfer.next_transfer(self.spare.take()?) {
            Ok((full, _)) => (full, true),
            Err(
                DMAError::NotReady(spare) | DMAError::SmallBuffer(spare) | DMAError::Overrun(spare),
            ) => (spare, false),
        };
        let mean = |input: usize| {
            let readings = buffer.iter().skip(input).step_by(INPUTS);
            (readings.map(|&reading| usize::from(reading)).sum::<usize>() / SCANS) as u16
        };
        let readings = is_fresh.then(|| array::from_fn(mean));
        self.spare = Some(buffer);
        readings
    }
}
